<?xml version="1.0" encoding="UTF-8"?>
<?mso-application progid="Excel.Sheet"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
 xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
 <Styles>
  <Style ss:ID="Default" ss:Name="Normal"><NumberFormat/></Style>
  <Style ss:ID="zeros"><NumberFormat ss:Format="000000"/></Style>
  <Style ss:ID="bold" ss:Parent="zeros"><Font ss:Bold="1"/></Style>
  <Style ss:ID="percent"><NumberFormat ss:Format="Percent"/></Style>
  <Style ss:ID="money"><NumberFormat ss:Format="Standard"/></Style>
  <Style ss:ID="date"><NumberFormat ss:Format="Short Date"/></Style>
 </Styles>
 <Worksheet ss:Name="Счета">
  <Table>
   <Column ss:Index="3" ss:StyleID="zeros"/>
   <Row>
    <Cell ss:MergeAcross="1" ss:MergeDown="1"><Data ss:Type="String">дом</Data></Cell>
    <Cell><Data ss:Type="Number">123</Data><Comment><Data>не значение</Data></Comment></Cell>
    <Cell ss:StyleID="percent"><Data ss:Type="Number">0.505</Data></Cell>
    <Cell ss:StyleID="money"><Data ss:Type="Number">1234.5</Data></Cell>
   </Row>
   <Row>
    <Cell ss:Index="3"><Data ss:Type="String">007</Data></Cell>
    <Cell ss:StyleID="bold"><Data ss:Type="Number">7</Data></Cell>
   </Row>
   <Row ss:Index="5">
    <Cell ss:StyleID="date"><Data ss:Type="DateTime">2026-12-31T00:00:00.000</Data></Cell>
    <Cell><Data ss:Type="Boolean">1</Data></Cell>
    <Cell ss:Formula="=1/0"><Data ss:Type="Error">#DIV/0!</Data></Cell>
    <Cell ss:Formula="=40+5"><Data ss:Type="Number">45</Data></Cell>
    <Cell ss:Formula="=40+5"/>
   </Row>
  </Table>
 </Worksheet>
 <Worksheet ss:Name="Скрытый">
  <Table><Row><Cell><Data ss:Type="String">старое</Data></Cell></Row></Table>
  <WorksheetOptions xmlns="urn:schemas-microsoft-com:office:excel">
   <Visible>SheetHidden</Visible>
  </WorksheetOptions>
 </Worksheet>
</Workbook>

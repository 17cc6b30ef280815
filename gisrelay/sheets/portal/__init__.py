"""The sheets of the portal's workbooks, as other headings for the columns of each kind."""

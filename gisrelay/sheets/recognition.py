"""Decides which kind of record a file holds, which rows to read, and what to say of others."""

from collections.abc import Iterator, Sequence

from gisrelay.adapters.sheets.grid import Grid, place, places
from gisrelay.domain.catalogue import LANGUAGES, CommonPhrase, ReaderPhrase, Text, joined
from gisrelay.domain.errors import SheetError, suggest
from gisrelay.domain.recipes.registry import Registry
from gisrelay.settings import LayoutSettings, SheetsSettings
from gisrelay.sheets import cells, headerless, report_rows, shapes
from gisrelay.sheets.blocks import Block, BlockFinder
from gisrelay.sheets.columns import JSON, NOT_SENT, OPERATION
from gisrelay.sheets.defaults import Defaults
from gisrelay.sheets.headings import Headings
from gisrelay.sheets.options import SheetOptions
from gisrelay.sheets.tables import table_for, tables_in

_MOST_NAMED = 20


class Scan:
    """The blocks of every kind that are `found` in each sheet, unchecked. Raises `SheetError`."""

    def __init__(
        self,
        grids: Sequence[Grid],
        registry: Registry,
        wanted: str | None,
        settings: SheetsSettings,
        options: SheetOptions,
    ) -> None:
        self._registry, self._wanted = registry, wanted
        tables = tables_in(registry) | ({wanted: table_for(registry, wanted)} if wanted else {})
        self.known = [
            Headings(operation, table, sheet, settings, options)
            for operation, table in tables.items()
            for sheet in (None, *table.sheets)
        ]
        if not any(grid.rows for grid in grids):
            raise SheetError(ReaderPhrase.EMPTY())
        if layout := _layout(settings, options.layout) or headerless.sberbank(grids):
            self.found = [(grid, [self._by_layout(grid, layout)]) for grid in grids if grid.rows]
        else:
            finder = BlockFinder(self.known, wanted)
            self.found = [(grid, list(finder.blocks(grid))) for grid in grids]
        self.visible = [n for grid, blocks in self.found if not grid.is_hidden for n in blocks]

    def _by_layout(self, grid: Grid, layout: LayoutSettings) -> Block:
        operation = self._registry.operation_named(layout.records)
        headings = next((each for each in self.known if each.operation == operation), None)
        if headings is None:
            hint = suggest(layout.records, (each.table.name for each in self.known))
            raise SheetError(ReaderPhrase.LAYOUT_OF_NO_KIND(name=layout.records, hint=hint))
        rows = headerless.headed(grid, layout)
        return Block(grid.name, 0, tuple(layout.columns), headings, rows=rows)

    def operation(self) -> str:
        """Return the operation to read, unless the file has none of it, or has several."""
        blocks, wanted = self.visible, self._wanted
        filled = [each for each in blocks if each.rows and each.headings.needs] or blocks
        if wanted and any(each.headings.operation == wanted for each in filled):
            return wanted
        held = list(dict.fromkeys(name for each in filled for name in _operations_in(each)))
        kinds = joined([self.kind(each) for each in held])
        if not wanted:
            if len(held) == 1 and all(each.headings.operation == held[0] for each in filled):
                return held[0]
            raise SheetError(
                ReaderPhrase.NAME_THE_KIND(kinds=kinds) if held else ReaderPhrase.UNKNOWN_KIND()
            )
        if held:
            raise SheetError(ReaderPhrase.OTHER_KIND(kinds=kinds, wanted=self.kind(wanted)))
        table = table_for(self._registry, wanted)
        examples = ", ".join(table.column(each[0]).heading("ru") for each in table.needs)
        raise SheetError(ReaderPhrase.NO_HEADER(operation=wanted, examples=examples))

    def kind(self, operation: str) -> Text:
        """Name an operation's kind of record for a person."""
        table = tables_in(self._registry).get(operation)
        labels = {each: self._registry.labels(each).get(operation, operation) for each in LANGUAGES}
        label = CommonPhrase.IN_BOTH_LANGUAGES(**labels)
        return ReaderPhrase.KIND(label=label, name=table.name if table else operation)


class Recognition:
    """The `blocks` of one `operation` in a file, with `notes` on the rest. Raises `SheetError`.

    If no operation is `wanted`, the file must hold only one. Its `lists` serve for look-up.
    """

    def __init__(
        self,
        grids: Sequence[Grid],
        registry: Registry,
        wanted: str | None,
        settings: SheetsSettings,
        options: SheetOptions,
    ) -> None:
        scan = Scan(grids, registry, wanted, settings, options)
        self._known, self._kind = scan.known, scan.kind
        self.notes: list[Text] = []
        self.operation = scan.operation()
        self.table, self.kind = table_for(registry, self.operation), scan.kind(self.operation)
        own = [each for each in self._known if each.operation == self.operation]
        _check_mapped(own, options)
        self.defaults = Defaults(own, options.values)
        self._mains = {n.headings.sheet for n in scan.visible if n.rows} & {*self.table.sheets}
        self.blocks = [block for grid, blocks in scan.found for block in self._kept(grid, blocks)]
        self.lists = [each for _, blocks in scan.found for each in blocks if self._is_a_list(each)]
        if not any(block.rows for block in self.blocks):
            self.notes.append(ReaderPhrase.NO_ROWS())

    def _is_a_list(self, block: Block) -> bool:
        headings = block.headings
        return headings.operation == self.operation and not (headings.needs or block.has(NOT_SENT))

    def _kept(self, grid: Grid, blocks: Sequence[Block]) -> Iterator[Block]:
        """Yield a sheet's blocks that are to be read, each checked and without its other rows."""
        if grid.is_hidden:
            if any(each.rows and each.headings.main in self._mains for each in blocks):
                raise SheetError(ReaderPhrase.HIDDEN_DETAILS(sheet=grid.name))
            if any(each.rows and (each.headings.needs or each.has(NOT_SENT)) for each in blocks):
                self.notes.append(ReaderPhrase.HIDDEN_SHEET(sheet=grid.name))
            return
        self._check_details(grid, blocks)
        if grid.rows and not blocks:
            self.notes.append(ReaderPhrase.SHEET_WITHOUT_HEADER(sheet=grid.name))
        for block in blocks:
            if block.headings.operation != self.operation:
                kind, where = self._kind(block.headings.operation), _place_of(block)
                self.notes += [ReaderPhrase.OTHER_BLOCK(where=where, kind=kind)] * bool(block.rows)
            elif not block.headings.needs:
                is_lost = block.rows and block.has(NOT_SENT)
                self.notes += [ReaderPhrase.SHEET_NOT_SENT(where=_place_of(block))] * bool(is_lost)
            else:
                self.notes += report_rows.drop(block)
                self.notes += shapes.check(grid, block) if block.number else ()
                self.notes += self._drop_other_operations(block)
                self.notes += self._check_columns(block)
                self.notes += _overruled(block)
                yield block

    def _check_details(self, grid: Grid, blocks: Sequence[Block]) -> None:
        """Stop at a sheet of details that cannot be joined, since its records would go in part."""
        if any(each.headings.operation == self.operation for each in blocks):
            return
        if not any(cell[:1].isdigit() for row in grid.rows.values() for cell in row):
            return  # it has only headings
        for sheet in self.table.sheets:
            if sheet.main in self._mains and cells.folded(sheet.title) == cells.folded(grid.name):
                heading = next(iter(sheet.columns)).partition("|")[0]
                raise SheetError(ReaderPhrase.UNJOINED_DETAILS(sheet=grid.name, heading=heading))

    def _drop_other_operations(self, block: Block) -> Iterator[Text]:
        others = {n: name for n, name in _named_operations(block) if name != self.operation}
        for number in others:
            del block.rows[number]
        if others:
            names = ", ".join(sorted(set(others.values())))[:300]
            yield ReaderPhrase.OTHER_ROWS(count=len(others), operations=names)

    def _check_columns(self, block: Block) -> Iterator[Text]:
        """Yield notes on a header. Raises `SheetError` if a column is unknown or lacking."""
        where, headings, unknown = _place_of(block), block.headings, []
        for index, (heading, column) in enumerate(zip(block.header, block.columns, strict=True)):
            shown = str(block.heading(index))[:150]
            if column or not heading.strip():
                if column and column.field == NOT_SENT and block.is_filled(index):
                    yield ReaderPhrase.NOT_SENT(where=where, heading=shown)
            elif block.has(OPERATION.field) and any(n.column(heading) for n in self._known):
                continue  # it serves the rows of another operation
            elif block.is_filled(index):
                hint = headings.nearest(shown)
                unknown.append(ReaderPhrase.WITH_HINT(heading=shown, hint=hint))
            elif block.rows or not headings.sheet:
                yield ReaderPhrase.UNKNOWN_AND_EMPTY(where=where, heading=shown)
        if unknown:
            columns, table = joined(unknown[:_MOST_NAMED]), headings.table.name
            raise SheetError(
                ReaderPhrase.UNKNOWN_COLUMNS(where=where, columns=columns, table=table)
            )
        for group in () if block.has(JSON.field, OPERATION.field) else headings.needs:
            if not (block.has(*group) or self.defaults.values.keys() & set(group)):
                wanted = ", ".join(repr(headings.heading_of(each)) for each in group)
                phrase = ReaderPhrase.LACKS_ONE_OF if group[1:] else ReaderPhrase.LACKS_COLUMN
                raise SheetError(phrase(where=where, headings=wanted))


def _layout(settings: SheetsSettings, name: str | None) -> LayoutSettings | None:
    if name and name not in settings.layouts:
        raise SheetError(ReaderPhrase.NO_LAYOUT(name=name, hint=suggest(name, settings.layouts)))
    return settings.layouts[name] if name else None


def _check_mapped(own: Sequence[Headings], options: SheetOptions) -> None:
    for theirs, ours in options.columns.items():
        if not any(each.standard(ours) for each in own):
            cause = ReaderPhrase.NO_SUCH_COLUMN(heading=ours, hint=own[0].nearest(ours))
            raise SheetError(CommonPhrase.AT_FIELD(field=theirs, cause=cause))


def _overruled(block: Block) -> Iterator[Text]:
    """Yield a note for each column that rows fill beside one which GIS takes in its place."""
    for column, other in block.alternatives():
        rows = [
            number
            for number, row in block.rows.items()
            if block.first_value(row, [column.field]) and block.first_value(row, [other.field])
        ]
        if rows:
            heading, instead = (block.heading(block.columns.index(n)) for n in (column, other))
            yield ReaderPhrase.GAVE_WAY(
                where=places(block.sheet, rows), heading=str(heading), other=str(instead)
            )


def _place_of(block: Block) -> Text:
    return place(block.sheet, block.number) if block.number else ReaderPhrase.THE_LAYOUT()


def _operations_in(block: Block) -> list[str]:
    """Return the operations that a block's rows name, or else the one that its header tells."""
    named = [name for _, name in _named_operations(block)]
    return named or ([] if block.is_unclear else [block.headings.operation])


def _named_operations(block: Block) -> Iterator[tuple[int, str]]:
    """Yield the rows that name an operation. Any other word in that column refuses its row."""
    for index in block.indexes(OPERATION.field):
        for number, row in block.rows.items():
            name = "".join(row[index : index + 1]).strip()
            if name.isascii() and name.isalnum() and name[0].islower() and not name.islower():
                yield number, name

"""The rules that match records to GIS's rows, and so prevent duplicates and lost fields.

Every function here is pure. `application/delivery` gathers the facts, asks these functions what
follows, and stores the answer. The numbers are those of the rules in docs/guarantees.md.

    facts           What the rules are told: the item, the export, and who owns which row
    locating        Which exported row is the record's own (rule 1)
    findings        How a row's content compares with the item's
    snapshot        What an export means for an item that is not yet sent (rule 1)
    read_back       What an export means for an item in doubt (rule 7)
    keeping         Clear only what is ours (rule 14)
    lookalikes      A lookalike is a question (rule 15)
    trust           An export must earn trust (rule 16)
    differences     How a row differs from a record, field by field
    drift           When an export can show that an accepted record has drifted
    failed_exports  What follows when an export fails, or lacks the item's parent (rule 5)
"""

"""Compares records with what GIS holds, on the matching that delivery uses.

subjects       Finds the row of a record that is not being delivered
drift          Notes where an export shows an accepted record otherwise
orders         Orders the exports that are made only to compare
pages          Applies a page of such an export
control_check  Reads back the first accepted record of each recipe (rule 17)
schedule       Compares whole organisations now and then, behind other work
surveys        Reads all that GIS holds of a house, for `diff` and `pull`
diff_plan      Divides the records that `diff` is given into portions
diff           Compares one portion with what GIS holds
comparisons    Stores the diffs that a worker makes on request, in `comparison_steps`
"""

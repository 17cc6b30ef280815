"""The recipes for bills, the organisation's own services, and answers about debts."""

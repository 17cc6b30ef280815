"""The Upload aggregate: one attached file on its way into GIS's file store."""

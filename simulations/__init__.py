"""A flaky GIS to try gisrelay on, and to test a host's integration with."""

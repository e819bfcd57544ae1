"""A small shop that invoices its orders. It has one bug."""

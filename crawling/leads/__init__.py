"""Entry points that links do not give: forms, wild-cards and signed-in access."""

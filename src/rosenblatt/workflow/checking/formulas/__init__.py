"""Model formulas. These modules load pandas, which no other check needs."""

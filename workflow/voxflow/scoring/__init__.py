"""From frames and models to trial scores and decisions."""

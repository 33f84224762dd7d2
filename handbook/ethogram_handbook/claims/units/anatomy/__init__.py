"""The parts of an agent, found from the graph's far ends and the loops above them, and the route through them."""

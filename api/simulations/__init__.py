"""POST /v1/simulations: machine adversaries that learn a defence from its responses."""

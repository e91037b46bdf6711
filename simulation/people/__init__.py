"""The experiment of section 5 of the Sandia report, with people as the adversaries."""

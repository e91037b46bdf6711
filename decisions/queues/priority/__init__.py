"""An open case's score and value, from its novelty and from verdicts."""

"""Review queues: a backlog of cases that remembers what it has seen, and learns from verdicts."""

"""Standing policies: fitted once on a reference batch, stored, and applied to any later event."""

"""Students' packs, self-checks and marking."""

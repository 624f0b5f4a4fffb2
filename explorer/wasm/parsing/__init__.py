"""From the text or Parquet file of a trace to its table of events."""

-- The feed's own health. What was read before has no share of duplicates, and gets no finding about its past.

ALTER TABLE private.profiles ADD COLUMN duplicated DOUBLE;

COMMENT ON COLUMN data_findings.kind IS 'Of the values: blanks, empty, constant, vanished_blanks, spike, range, new_levels, relationship, mismatch, within_segment, thin_pockets, unscored or rule. Of the feed: few_rows, many_rows, gap, duplicates, stale or impossible_dates.';

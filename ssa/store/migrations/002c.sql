ALTER TABLE drift ADD COLUMN excess_loss DOUBLE; -- For a population, the share of the loss that recalibrating on such rows would surely remove.
ALTER TABLE slice_drift ADD COLUMN excess_loss DOUBLE; -- For a population, the share of the loss that recalibrating on such rows would surely remove.
COMMENT ON COLUMN data_findings.kind IS 'blanks, empty, constant, vanished_blanks, spike, range, new_levels, relationship, mismatch, within_segment, thin_pockets, unscored or rule.';

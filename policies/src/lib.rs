//! Pure decisions that steer collectors.

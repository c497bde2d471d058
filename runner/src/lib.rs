//! One launch on one device.

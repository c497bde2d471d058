//! Kernel IR to PTX.

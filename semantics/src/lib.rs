//! Names, types, the kernel IR and the rules.

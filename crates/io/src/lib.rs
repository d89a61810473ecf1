//! Table readers, model files and exports for opticom.

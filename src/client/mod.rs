//! The client: it lends its terminal to the server, and takes it back.

use crate::model::{ErrorKind, Result};
use crate::wire::Request;

/// Returns the exit status.
pub fn attach(_request: Request) -> Result<u8> {
    Err(ErrorKind::Failed.because("there is no screen yet"))
}

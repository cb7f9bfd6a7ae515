//! Keeping a panic to the work in which it happened. The panic hook has logged it by then.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::Poll;

use crate::model::{Error, ErrorKind, Result};

fn fault() -> Error {
    ErrorKind::Failed.because("seatmux has met a bug of its own; the seats go on").hint("server.log has the details")
}

pub fn call<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| fault())
}

pub async fn future<T>(work: impl Future<Output = T>) -> Result<T> {
    let mut work = std::pin::pin!(work);
    let poll = |task: &mut std::task::Context| match call(|| work.as_mut().poll(task)) {
        Ok(polled) => polled.map(Ok),
        Err(fault) => Poll::Ready(Err(fault)),
    };
    std::future::poll_fn(poll).await
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_after_an_await_becomes_an_error() {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let work = |fails: bool| async move {
            tokio::task::yield_now().await;
            assert!(!fails);
        };
        assert_eq!(runtime.block_on(super::future(work(true))), Err(super::fault()));
        assert_eq!(runtime.block_on(super::future(work(false))), Ok(()));
    }
}

//! A kind of tracker: its name, the sources that suit it, and how it is opened.

use std::path::PathBuf;

use super::*;
use crate::file::{error_at, line_at, parse_toml, read_text};

pub(super) struct Service {
    /// As a source begins, and as `[trackers]` knows it.
    pub name: &'static str,
    /// What follows the colon in a source, for an error.
    pub form: &'static str,
    /// A repo's own file may hold a source, so none that fits may name an address.
    pub fits: fn(&TicketSource) -> bool,
    pub open: fn(Opening) -> Pending<'static, Rc<dyn Tracker>>,
}

/// All that a tracker may need.
pub struct Opening {
    pub source: TicketSource,
    pub account: Account,
    pub token: Option<String>,
    pub repo: PathBuf,
    pub env: Rc<Env>,
}

fn service_of(source: &TicketSource) -> Result<&'static Service> {
    let unknown = || Error::unknown("tracker", &source.service, SERVICES.iter().map(|service| service.name));
    let service = SERVICES.iter().find(|service| service.name == source.service).ok_or_else(unknown)?;
    let text = source.to_string();
    if !(service.fits)(source) || source.label.as_deref() == Some("") || text.contains(char::is_control) {
        return Err(ErrorKind::Usage.because(format!("{text:?} is not of the form {}:{}", service.name, service.form)));
    }
    Ok(service)
}

/// The source that `text` names, or `None` if it is meant as a path.
pub fn source(text: &str) -> Result<Option<TicketSource>> {
    let source = TicketSource::from(text.to_owned());
    let is_meant = text.contains(':') && SERVICES.iter().any(|service| service.name == source.service);
    is_meant.then(|| service_of(&source).map(|_| source)).transpose()
}

/// Refuses, with its line, a project's file whose `tracker` suits no service.
pub fn check_rules(file: &Path) -> Result<()> {
    #[derive(Deserialize)]
    struct Named {
        tracker: Option<toml::Spanned<TicketSource>>,
    }
    let text = read_text(file)?.unwrap_or_default();
    let Named { tracker: Some(source) } = parse_toml(file, &text)? else { return Ok(()) };
    let placed = |error: Error| error_at(file, line_at(&text, source.span().start), error.in_a_line());
    service_of(source.get_ref()).map(drop).map_err(placed)
}

pub async fn open(opening: Opening) -> Attempt<Rc<dyn Tracker>> {
    (service_of(&opening.source)?.open)(opening).await
}

//! What one client's layers share: the engine, the camera, the theme, and what is to be said or opened next.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use ratatui::layout::Rect;
use terminput::Event;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;

use super::alerts::Alerts;
use super::camera::Camera;
use super::canvas::Reading;
use super::clients::{ClientId, Clients, Left, Sizer};
use super::layer::Layer;
use super::looks::Looks;
use super::outside::Outside;
use super::paint::Depth;
use super::presence::Following;
use super::sheet::{after, below, row};
use super::sidebar::Sidebar;
use super::stream::Stream;
use crate::engine::Engine;
use crate::model::canvas::{Canvas, Pane, Sizing, Xy};
use crate::model::{Clearance, Error, ErrorKind, Guest, Result, Seat, SeatId, Status, WorkspaceId};
use crate::term::Terminal;
use crate::wire::Origin;

/// What a button or a choice does.
pub type Deed = Rc<dyn Fn(&mut Desk)>;
/// The end of some work that ran in the background.
pub type Sequel = Box<dyn FnOnce(&mut Desk)>;

pub struct Desk {
    pub engine: Engine,
    pub origin: Origin,
    /// It only looks: no keys, no verbs, no resizing.
    pub watching: bool,
    /// Without one, it is the owner's.
    pub guest: Option<Guest>,
    pub following: Option<Following>,
    pub workspace: WorkspaceId,
    pub screen: Rect,
    pub looks: Looks,
    pub sidebar: Sidebar,
    pub readings: HashMap<SeatId, Reading>,
    pub notice: Option<Notice>,
    pub config_problem: Option<Error>,
    pub outside: Outside,
    pub stream: Stream,
    pub(super) alerts: Alerts,
    /// Layers that go on the stack once the present event is handled.
    pub opened: Vec<Box<dyn Layer>>,
    /// Why the client is to leave.
    pub farewell: Option<String>,
    /// The prefix was pressed, and the next key is ours.
    pub prefixed: bool,
    /// A pane that is to take the focus is still starting, so keys wait for it.
    pub holding_keys: bool,
    /// The item of the inbox that `next-need` went to last.
    pub last_need: Option<u32>,
    /// The verbs that this client has called and that have not answered, and since when.
    pub running: Vec<(&'static str, Instant)>,
    /// Grows whenever the model or the settings have changed.
    pub revision: u64,
    pub sequels: UnboundedSender<Sequel>,
    cameras: HashMap<WorkspaceId, Camera>,
    pub(super) clients: Rc<Clients>,
    pub(super) id: ClientId,
}

pub struct Notice {
    pub said: Result<String>,
    pub until: Instant,
}

/// The parts of the screen. One that is not shown is empty.
pub struct Regions {
    pub top: Rect,
    pub banner: Rect,
    pub sidebar: Rect,
    pub canvas: Rect,
    pub bottom: Rect,
}

impl Desk {
    pub fn new(
        engine: Engine,
        clients: Rc<Clients>,
        origin: Origin,
        workspace: WorkspaceId,
        sequels: UnboundedSender<Sequel>,
    ) -> Desk {
        let mut cameras = clients.left.borrow().cameras.clone();
        cameras.entry(workspace).or_default();
        Desk {
            looks: Looks::new(Depth::of(|name| origin.env.get(name).map(String::as_str))),
            id: clients.join(),
            engine,
            origin,
            watching: false,
            guest: None,
            following: None,
            workspace,
            screen: Rect::ZERO,
            sidebar: Sidebar::default(),
            readings: HashMap::new(),
            notice: None,
            config_problem: None,
            outside: Outside::default(),
            stream: Stream::default(),
            alerts: Alerts::default(),
            opened: Vec::new(),
            farewell: None,
            prefixed: false,
            holding_keys: false,
            last_need: None,
            running: Vec::new(),
            revision: 0,
            sequels,
            cameras,
            clients,
        }
    }

    pub fn regions(&self) -> Regions {
        let model = self.engine.model();
        let bars = 1 + usize::from(model.workspaces[self.workspace].banner.is_some());
        let body = below(Rect { height: self.screen.height.saturating_sub(1), ..self.screen }, bars);
        let has_crew = model.lanes(self.workspace).next().is_some();
        let sidebar = Rect { width: self.sidebar.width(self.screen.width, has_crew), ..body };
        Regions {
            top: row(self.screen, 0),
            banner: if bars > 1 { row(self.screen, 1) } else { Rect::ZERO },
            sidebar,
            canvas: after(body, sidebar.width),
            bottom: row(self.screen, self.screen.height.saturating_sub(1).into()),
        }
    }

    pub fn viewport(&self) -> Xy {
        let canvas = self.regions().canvas;
        Xy::new(canvas.width.into(), canvas.height.into())
    }

    pub fn camera(&self) -> &Camera {
        &self.cameras[&self.workspace]
    }

    pub fn camera_mut(&mut self) -> &mut Camera {
        self.cameras.entry(self.workspace).or_default()
    }

    pub fn focused(&self) -> Option<SeatId> {
        self.camera().focused()
    }

    pub fn panes(&self) -> Vec<Pane> {
        self.engine.model().workspaces[self.workspace].canvas.panes()
    }

    pub fn with_terminal<T>(&self, seat: SeatId, read: impl FnOnce(&Terminal) -> T) -> Option<T> {
        Some(read(&self.pane(seat)?.terminal()))
    }

    /// What a shell is running.
    pub fn job(&self, seat: &Seat) -> Option<String> {
        self.pane(seat.id).filter(|_| seat.is_plain_shell() && seat.status() == Status::Working)?.job()
    }

    pub fn show(&mut self, workspace: WorkspaceId) {
        if self.sees(workspace) && std::mem::replace(&mut self.workspace, workspace) != workspace {
            self.clients.release(self.id);
            self.cameras.entry(workspace).or_default();
        }
    }

    /// Focuses a seat, in whichever workspace it is.
    pub fn jump(&mut self, seat: SeatId) {
        let Some(workspace) = self.engine.model().seats.get(seat).map(|seat| seat.workspace) else { return };
        if self.sees(workspace) {
            self.show(workspace);
            self.camera_mut().focus(seat);
        }
    }

    pub fn check_drives(&self) -> Result<()> {
        self.check_clearance(Clearance::Driver)?;
        let refusal = || ErrorKind::Refused.because("this client only watches").hint("attach without --watch");
        if self.watching { Err(refusal()) } else { Ok(()) }
    }

    pub fn press(&self, seat: SeatId, event: &Event) {
        if self.may_press(seat, event) {
            self.engine.press(seat, event);
        }
    }

    pub fn edit_canvas<T>(&self, edit: impl FnOnce(&mut Canvas) -> T) -> Result<Option<T>> {
        self.check_drives()?;
        Ok(self.engine.change(|model| model.canvas_mut(self.workspace).map(edit)))
    }

    pub fn sizes(&self) -> bool {
        self.clients.sizer(self.workspace).is_some_and(|sizer| sizer.client == self.id)
    }

    pub fn take_size(&mut self) -> Result<()> {
        self.check_drives()?;
        self.check_clearance(Clearance::Owner)?;
        self.clients.take_size(self.workspace, Sizer { client: self.id, yields: self.stream.masks() });
        self.engine.set_environment(self.workspace, self.origin.env.clone());
        self.share_colors();
        Ok(())
    }

    /// Tells the other clients which panes the person sees here.
    pub fn look_at(&self, seats: impl Iterator<Item = SeatId>) {
        self.clients.look(
            self.id,
            (!self.outside.unfocused && !self.watching && self.guest.is_none()).then(|| seats.collect()),
        );
    }

    /// On any client. What has no seat shows on every screen.
    pub fn is_looked_at(&self, seat: Option<SeatId>) -> bool {
        self.clients.looking.borrow().values().any(|seats| seat.is_none_or(|seat| seats.contains(&seat)))
    }

    pub fn refresh_looks(&mut self) {
        let refreshed = self.looks.refresh(&self.engine);
        self.report(refreshed);
        self.share_colors();
    }

    /// Panes tell a program that asks the colours of the client that sizes them.
    pub fn share_colors(&self) {
        if self.sizes() {
            self.engine.set_colors(self.looks.of_panes());
        }
    }

    /// Brings the camera in line with the model, and the model's sizes in line with this screen if it sets them.
    pub fn settle(&mut self) {
        self.keep_up();
        self.spread_blank();
        self.leave_empty_workspace();
        let (id, yields) = (self.id, self.stream.masks());
        let is_due = |sizer: Sizer| if sizer.client == id { sizer.yields != yields } else { sizer.yields && !yields };
        if self.clients.sizer(self.workspace).is_none_or(is_due) {
            _ = self.take_size();
        }
        let (viewport, camera) = (self.viewport(), self.camera());
        let sizing = Some(Sizing { viewport, zoomed: camera.focused().filter(|_| camera.zoomed) });
        if self.sizes() && self.engine.model().workspaces[self.workspace].canvas.sizing != sizing {
            _ = self.edit_canvas(|canvas| canvas.sizing = sizing);
        }
        let panes = self.panes();
        self.camera_mut().settle(&panes, viewport);
        self.show_presence();
        let model = self.engine.model();
        self.readings.retain(|seat, _| model.seats.get(*seat).is_some());
    }

    fn leave_empty_workspace(&mut self) {
        let stays = self.watching || self.guest.is_some() || self.holding_keys;
        if stays || self.engine.model().seats_in(self.workspace).next().is_some() {
            return;
        }
        let other = self.engine.model().open_workspaces().next().map(|workspace| workspace.id);
        match other {
            Some(other) => self.show(other),
            None => self.farewell = Some("the last seat has closed".into()),
        }
    }

    pub fn open(&mut self, layer: impl Layer + 'static) {
        if self.report(self.check_clearance(layer.open_to())).is_some() {
            self.opened.push(Box::new(layer));
        }
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { said: Ok(text.into()), until: Instant::now() + Duration::from_secs(4) });
    }

    /// Says what is so, and which keys run the command that helps.
    pub fn point_to(&mut self, fact: &str, command: &str, effect: &str) {
        self.say(self.chord_of(command).map_or(fact.into(), |chord| format!("{fact}; {chord} {effect}")));
    }

    pub fn complain(&mut self, error: Error) {
        self.notice = Some(Notice { said: Err(error), until: Instant::now() + Duration::from_secs(15) });
    }

    pub fn repeat_config_problem(&mut self) {
        self.config_problem.clone().into_iter().for_each(|problem| self.complain(problem));
    }

    pub fn report<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.complain(error)).ok()
    }

    /// Runs `work` without holding up the screen, and then `sequel` if this client is still there.
    pub fn later<T: 'static>(
        &self,
        work: impl Future<Output = T> + 'static,
        sequel: impl FnOnce(&mut Desk, T) + 'static,
    ) {
        let sequels = self.sequels.clone();
        tokio::task::spawn_local(async move {
            let outcome = work.await;
            _ = sequels.send(Box::new(move |desk| sequel(desk, outcome)));
        });
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.leave();
        self.clients.look(self.id, None);
        if let Some(guest) = &self.guest {
            self.record(None, format!("{} left", guest.name));
        } else if !self.watching {
            self.clients
                .left
                .replace(Left { workspace: Some(self.workspace), cameras: std::mem::take(&mut self.cameras) });
        }
    }
}

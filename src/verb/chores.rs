//! What the engine does with no verb waiting for it: the board's chores, and answers that came from afar.

use super::charter::{Draft, crew_for};
use super::*;
use crate::model::*;
use crate::wire::Origin;

/// Runs for as long as the server does.
pub async fn run_board(engine: Engine) {
    tokio::join!(do_chores(&engine), follow_orders(&engine));
}

async fn do_chores(engine: &Engine) {
    loop {
        match engine.until(Model::next_chore).await {
            Chore::PutAway(id) => {
                let task = engine.model().tasks[id].clone();
                engine.change(|model| model.dismiss_seats(id));
                wave_finish::put_away(engine, &task).await;
            }
            Chore::Start(id) => {
                if let Err(why) = begin(engine, id).await {
                    engine.change(|model| model.not_started(id, why));
                }
            }
        }
    }
}

async fn follow_orders(engine: &Engine) {
    loop {
        let order = engine.until(|model| model.orders.front().cloned()).await;
        engine.change(|model| model.orders.pop_front());
        let call = unattended(engine, order.workspace, &order.folder);
        if let Err(why) = wave_finish::carry_out(&call, order).await {
            engine.change(|model| {
                model.announce(format!("no wave started: {}", why.in_a_line()));
                model.reopen_order_pages();
            });
        }
    }
}

/// As the person, who is not there to be asked.
fn unattended(engine: &Engine, workspace: WorkspaceId, folder: &std::path::Path) -> Call {
    let origin = Origin { seat: None, cwd: folder.into(), env: (*engine.environment(workspace)).clone() };
    let caller = Caller { origin, workspace: Some(workspace), ..Caller::default() };
    Call { engine: engine.clone(), args: Args::default(), actor: Actor::Person, caller }
}

async fn begin(engine: &Engine, id: TaskId) -> Result<()> {
    let task = engine.model().tasks[id].clone();
    let cwd = engine.model().charter(&task).repo.clone();
    let call = unattended(engine, task.workspace, &cwd);
    if task.needs_plan() {
        let (planner, _) =
            crew_for(&call, &engine.current_settings()?.agents, &plan::known_rules(&call), Wish::default())?;
        return engine.change(|model| model.seat_planner(id, Hire { permissions: Permissions::Ask, ..planner }));
    }
    let mut draft = Draft::new(&call, &cwd, None).await?;
    let lane = draft.task(&task.name, task.contract, task.card.wish)?.lane;
    let charter = Charter { is_whole_plan: true, is_from_board: true, ..draft.charter };
    // While git ran, a slot may have gone, or the task been moved.
    engine.change(|model| (model.next_chore() == Some(Chore::Start(id))).then(|| model.give_lane(id, charter, lane)));
    Ok(())
}

//! A database with a little of everything in it, as SQL, for later versions to open.

use rusqlite::Connection;

use super::plans::{COSIGN, task, wave};

/// It stands for the scratch HOME.
pub const HOME: &str = "{home}";

pub fn sample() -> String {
    let crew = wave("", &(task("cart", "touch cart", COSIGN) + &task("tax", "touch tax", COSIGN)));
    ["cart", "tax"].into_iter().for_each(|task| crew.wait_for_stage(task, "cosigned"));
    crew.ok(&["merge", "cart"]);
    crew.wait_for_stage("cart", "merged");
    crew.ok(&["spawn", "--name", "shell"]);
    crew.ok(&["spawn", "--name", "helper", "--agent", "beta", "--prompt", "RUN: dialog"]);
    crew.wait_for_status("helper", "needs-input");
    crew.ok(&["send", "helper", "a waiting message", "--id", "first"]);
    let database = Connection::open(crew.data().join("seatmux.db")).unwrap();
    dump(&database).join(";\n").replace(crew.home.to_str().unwrap(), HOME) + ";\n"
}

fn dump(database: &Connection) -> Vec<String> {
    let texts = |query: &str| -> Vec<String> {
        database.prepare(query).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    };
    let mut statements = texts("SELECT 'PRAGMA user_version = ' || user_version FROM pragma_user_version");
    statements.extend(texts("SELECT sql FROM sqlite_schema WHERE type = 'table'"));
    for table in texts("SELECT name FROM sqlite_schema WHERE type = 'table'") {
        let values = texts(&format!("SELECT 'quote(' || name || ')' FROM pragma_table_info('{table}')"));
        let values = values.join(" || ', ' || ");
        statements.extend(texts(&format!("SELECT 'INSERT INTO {table} VALUES (' || {values} || ')' FROM {table}")));
    }
    // Triggers come last, or they would count each row again.
    statements.extend(texts("SELECT sql FROM sqlite_schema WHERE type != 'table' AND sql NOT NULL"));
    statements
}

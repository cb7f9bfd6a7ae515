use std::path::Path;

use super::*;

const PLAN: &str = "\
# Checkout rework

Prices are in cents.

## schema: Add the carts table
- paths: db/**

- [ ] It migrates

## cart: Keep the cart across sign-in
- paths: src/cart/**, tests/{cart,session}.rs
- after: schema
- agent: codex
- effort: high

The contract.

```md
## fenced: Not a task
- [ ] not a criterion
```

- [ ] A signed-out cart
  survives sign-in
";

fn read(text: &str) -> Result<Plan> {
    Plan::read(Path::new("plan.md"), text)
}

fn waves(text: &str) -> Vec<Vec<String>> {
    let plan = read(text).unwrap();
    plan.waves(|_| false).iter().map(|wave| wave.iter().map(|placed| placed.task.name.clone()).collect()).collect()
}

#[test]
fn a_heading_with_keys_or_checkboxes_is_a_task_and_the_rest_is_context() {
    let plan = read(PLAN).unwrap();
    assert_eq!(plan.context, "# Checkout rework\n\nPrices are in cents.");
    let [_, cart] = plan.tasks.as_slice() else { panic!("{plan:?}") };
    assert_eq!((cart.wish.agent.as_deref(), cart.wish.effort.as_deref(), cart.line), (Some("codex"), Some("high"), 10));
    assert_eq!(cart.contract.paths, ["src/cart/**", "tests/{cart,session}.rs"]);
    assert_eq!(cart.contract.after, ["schema"]);
    assert_eq!(cart.contract.criteria, ["A signed-out cart survives sign-in"]);
    assert_eq!(cart.contract.text, "The contract.\n\n```md\n## fenced: Not a task\n- [ ] not a criterion\n```");
}

#[test]
fn keys_read_the_same_however_they_are_dressed() {
    for (plain, dressed) in [
        ("- after: schema", "* **After:** `Schema`"),
        ("- after: schema", "+ __after__: schema"),
        ("- paths: db/**", "Paths: `db/**`"),
        ("- agent: codex", "- AGENT: Codex"),
        ("## cart:", "## **cart**:"),
        ("## cart:", "##\u{a0}cart:"),
    ] {
        assert_eq!(read(&PLAN.replace(plain, dressed)), read(PLAN), "{dressed}");
    }
}

#[test]
fn a_subheading_of_criteria_belongs_to_its_task_and_a_grouping_heading_is_context() {
    let plan = "## Add tax\nText.\n### Acceptance criteria\n- [ ] a\n## Later on\n### Add fees\n- after: Add tax\n";
    assert_eq!(waves(plan), [["add-tax"], ["add-fees"]]);
    assert_eq!(read(plan).unwrap().context, "## Later on");
}

#[test]
fn a_wave_holds_five_tasks_at_most_and_none_that_share_a_path() {
    let task = |id: u8, path: &str| format!("## t{id}: T\n- paths: {path}\n");
    let plan = [task(1, "a/**"), task(2, "a/x"), task(3, "c"), task(4, "d"), task(5, "e"), task(6, "f"), task(7, "g")]
        .concat();
    assert_eq!(waves(&plan), [vec!["t1", "t3", "t4", "t5", "t6"], vec!["t2", "t7"]]);
    let plan = read(&plan).unwrap();
    let waits: Vec<_> = plan.waves(|_| false)[1].iter().map(|placed| placed.wait).collect();
    assert_eq!(waits, [Some(Wait::SharesPaths("t1")), Some(Wait::NoSlot)]);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (right, wrong, message) in [
        ("- after: schema", "- after: shcema", "plan.md:12: there is no task named \"shcema\""),
        ("- after: schema", "- afer: schema", "plan.md:12: `afer` is not a key"),
        ("## cart:", "## Schema:", "plan.md:10: the id Schema is used on line 5 too"),
        ("## cart:", "## ../cart:", "plan.md:10: \"../cart\" cannot name a task"),
        (
            "- paths: db/**",
            "- after: cart",
            "plan.md:6: these tasks come after one another in a cycle: schema → cart → schema",
        ),
    ] {
        assert_eq!(read(&PLAN.replace(right, wrong)).unwrap_err().message, message);
    }
}

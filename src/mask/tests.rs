use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Letters and digits that are the same each time, and stand in no file.
fn made_up(length: usize) -> String {
    let alphabet: Vec<char> = ('a'..='z').chain('0'..='9').chain('A'..='Z').collect();
    (1..=length).map(|n| alphabet[n * (n + 4) * 37 % 61]).collect()
}

fn dots(secret: &str) -> String {
    DOT.to_string().repeat(secret.len())
}

/// Each place holds `{}` where a secret goes.
const PLACES: &[&str] = &[
    "ghp_{}",
    "export X=sk-ant-{} # mine",
    "with sk-{} and",
    "(AKIA{})",
    "glpat-{}",
    "curl -H 'Authorization: Bearer {}'",
    "API_KEY={} make",
    "PGPASSWORD={} psql",
    "SECRET_KEY_BASE={}",
    "  password: {}",
    "curl -s -u admin:{} localhost",
    "mysql -u app -p{} shop",
    "curl -H 'Cookie: session={}'",
    "machine box login me password {}",
    "<password>{}</password>",
    "key={}",
    r#"{"clientSecret": "{}", "n": 1}"#,
    r#"{\"token\":\"{}\"}"#,
    r#"const API_KEY: &str = "{}";"#,
    "os.environ['DB_PASSWORD'] = '{}'",
    "login --token {} --quiet",
    "/v1/models?key={}",
    "postgres://app:{}@db:5432/shop",
];

#[test]
fn a_prefixed_or_labelled_secret_is_masked_from_its_first_character() {
    let (mask, secret) = (Mask::default(), made_up(20));
    for place in PLACES {
        assert_eq!(mask.hide(&place.replace("{}", &secret)), place.replace("{}", &dots(&secret)));
        let before = place.split("{}").next().unwrap();
        for typed in (1..secret.len()).map(|length| &secret[..length]) {
            assert_eq!(mask.hide(&format!("{before}{typed}")), format!("{before}{}", dots(typed)));
        }
    }
}

#[test]
fn hashes_and_ordinary_code_stay_readable() {
    let text = r#"commit 3f786850e387550fdab836ed7e6dc881de23001b (HEAD -> main)
sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08 123e4567-e89b-12d3-a456-426614174000
let token = self.next_token()?; let key = map.keys().next();
pub fn login(password: &str, api_key: Option<String>, token: Token) -> bool {
const secret = await loadSecret(); if (token == null || key === "Enter") {}
self.token = token
api_key = os.environ["OPENAI_API_KEY"]
sorted(rows, key=len) <Row key={row.id} /> { "key": "name" } Token::Variable
TOKEN=$GITHUB_TOKEN API_KEY=${{ secrets.KEY }} MAX_TOKENS=4096 KEY_FILE=id.pem monkey=banana
pip install sk-learn; hf_hub_download(); npm_config_cache, task-runner, ASIA and Basic usage here
git@github.com:shop/cart.git http://localhost:3000/@vite/client http://[::1]:80 left-pad@1.3.0
src/components/CheckoutSummaryPanel/AbstractSingletonProxyFactoryBean2.tsx"#;
    assert_eq!(Mask::default().hide(text), text);
}

#[test]
fn a_known_value_is_masked_by_any_piece_and_while_it_is_typed() {
    let secret = made_up(20);
    let mask = Mask::new([secret.as_str(), "1", "true"], Vec::new());
    for piece in [&secret, &secret[5..13], &secret[..3]] {
        assert_eq!(mask.hide(&format!("1 true é {piece}")), format!("1 true é {}", dots(piece)));
    }
    assert!(mask.find(&format!("{} is a word", &secret[..3])).is_empty());
}

#[test]
fn a_key_block_is_masked_by_either_of_its_ends_or_by_neither() {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} EC PRIVATE {}-----", "KEY"));
    let (line, last) = (made_up(64), made_up(11));
    for place in
        [format!("{begin}\n@\n{end}\n$ ls"), format!("{begin}\n@\n$ ls"), format!("$ tail it\n@\n{end}"), "@".into()]
    {
        let hidden = place.replace('@', &format!("{}\n{}", dots(&line), dots(&last)));
        assert_eq!(Mask::default().hide(&place.replace('@', &format!("{line}\n{last}"))), hidden);
    }
}

#[test]
fn what_follows_a_wrapped_key_block_stays_readable() {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} PRIVATE {}-----", "KEY"));
    let text = format!("{begin}\n{}\n{end}\n\nNote: a line that fills the screen\nruns on", made_up(20));
    assert_eq!(Mask::default().find_wrapped(&text, 40).len(), 1);
}

#[test]
fn addresses_and_the_users_own_patterns_are_masked() {
    let mask = Mask::new([], vec![regex(r"\w+\.corp"), regex(r"badge (\d+)")]);
    assert_eq!(mask.hide("<a.b@example.org> on db.corp, badge 42"), "<•••••••••••••••> on •••••••, badge ••");
}

#[test]
fn a_dotenv_file_reads_as_people_write_it() {
    let text = "# note\nexport A = one # why\n\nB=\"two\nlines\"\nC='x # y'\n#D=old\nE=\n";
    let read: Vec<_> = assignments(text).collect();
    assert_eq!(read, [("A", "one"), ("B", "two\nlines"), ("C", "x # y"), ("D", "old"), ("E", "")]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn a_secret_that_a_program_wraps_in_a_box_is_masked(
        place in prop::sample::select(PLACES), secret in "[a-zA-Z0-9]{20,90}", lead in 0..30usize, inside in 16..60usize,
    ) {
        let line: Vec<char> = (".".repeat(lead) + " " + &place.replace("{}", &secret)).chars().collect();
        let boxed: String = line.chunks(inside).map(|row| format!("│ {:inside$} │\n", String::from_iter(row))).collect();
        let hidden = dotted(&boxed, &Mask::default().find_wrapped(&boxed, inside + 4)).replace(" │\n│ ", "");
        prop_assert!(hidden.contains(&dots(&secret)), "{hidden}");
    }

    #[test]
    fn what_is_found_in_any_text_is_in_order_and_on_whole_characters(
        text in "(KEY|=|:|\"|\\\\|sk-|://|@|é|日本|\n| |│|aB3|--token ){0,40}", width in 0..20usize,
    ) {
        let found = Mask::new(["é日本é日本"], Vec::new()).find_wrapped(&text, width);
        prop_assert!(found.is_sorted_by(|a, b| a.end <= b.start));
        prop_assert_eq!(dotted(&text, &found).chars().count(), text.chars().count());
    }
}

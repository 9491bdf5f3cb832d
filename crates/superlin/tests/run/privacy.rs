//! A run folder is fit to publish.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

/// No run of this many characters of a secret may be stored. Shorter ones turn up by chance.
const PART: usize = 6;

/// Tokens, passwords, names, addresses and numbers, as each would be typed.
fn secret(random: &mut ChaCha8Rng) -> String {
    let mut draw = |letters: &str, count| -> String {
        (0..count)
            .map(|_| letters.as_bytes()[random.random_range(..letters.len())] as char)
            .collect()
    };
    let lower = "ghijkmnpqrstuvwxyz";
    match draw("012345", 1).as_str() {
        "0" => format!("ghp_{}", draw("GHJKLMNPQRSTUVWXYZghijkmnpq", 50)),
        "1" => draw(lower, 8),
        "2" => format!("--{}", draw(lower, 9)),
        "3" => format!("{}@{}.{}", draw(lower, 6), draw(lower, 7), draw(lower, 2)),
        "4" => {
            format!("10.{}.{}.{}", draw("123456789", 2), draw("123456789", 2), draw("123456789", 2))
        }
        _ => Vec::from_iter((0..4).map(|_| draw("0123456789", 4))).join("-"),
    }
}

#[test]
fn no_part_of_a_secret_in_the_environment_arguments_or_output_is_stored() {
    let directory = test_directory!();
    let mut random = ChaCha8Rng::seed_from_u64(13);
    // It succeeds, fails, prints the secret as its time, gives it as another answer, and cannot start.
    let endings = [
        "echo t=1",
        "exit 3",
        "echo t=$PLAIN",
        "echo t=$((8 / {threads} / {threads})) us; test {threads} = 1 && echo $PLAIN; true",
        "true",
    ];
    for (round, ending) in endings.iter().enumerate() {
        let secrets: [String; 14] = std::array::from_fn(|_| secret(&mut random));
        let [
            plain,
            named,
            places,
            user,
            word,
            option,
            script,
            step,
            baseline,
            pattern,
            input,
            printed,
            folder,
            sized,
        ] = &secrets;
        fs::write(directory.path("printed"), printed).unwrap();
        fs::create_dir(directory.path(folder)).unwrap();
        let program = directory.path(folder).join("sh");
        std::os::unix::fs::symlink("/bin/sh", &program).unwrap();
        if *ending != "true" {
            fs::write(directory.path(input), "").unwrap();
        }
        let script =
            format!("cat printed >&2; echo $API_TOKEN $USER $0 $1 >&2; : {script}; {ending}");
        let rest = [
            format!("--setup=: {step}"),
            format!("--prepare=: {step}"),
            format!("--time=(?:{pattern})?t=(\\S+)"),
            format!("--stdin=./{input}"),
            format!("--baseline=env X={baseline} sh -c '{script}'"),
            "--".to_owned(),
            program.display().to_string(),
            "-c".to_owned(),
            script,
            word.clone(),
            format!("--password={option}"),
            format!("{sized}{{threads}}"),
        ];
        let rest = Vec::from_iter(rest.iter().map(String::as_str));
        let mut command = directory.command(&format!("--budget 0.2s --out {round}"), &rest);
        command.envs([
            ("PLAIN", plain),
            ("API_TOKEN", named),
            ("OMP_PLACES", places),
            ("USER", user),
        ]);
        let output = command.output().unwrap();
        let stored = [directory.path(&round.to_string()), directory.path(".local")]
            .map(|directory| read_all_files(&directory))
            .concat();
        let stored = String::from_utf8_lossy(&stored);
        assert!(stored.contains("<html"), "{}", stderr(&output));
        for part in secrets
            .iter()
            .flat_map(|secret| (PART..=secret.len()).map(|end| &secret[end - PART..end]))
        {
            // Such as `10.123`, which may be a figure.
            let is_number = part.trim_start_matches('-').parse::<f64>().is_ok()
                || part.matches('-').count() == 1 && !part.contains(char::is_alphabetic);
            assert!(is_number || !stored.contains(part), "round {round} stored {part}");
        }
        assert!(secrets.iter().all(|secret| !stored.contains(secret)), "round {round}");
    }
}

#[test]
fn a_command_is_stored_as_typed_on_request() {
    let directory = test_directory!();
    directory.measure("--publish-command --budget 0.2s", &["--", "true", "--grid=fine"]);
    assert!(directory.read("out/report.html").contains("true --grid=fine"));
}

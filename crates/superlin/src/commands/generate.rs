use clap::ValueEnum;
use clap_complete::Shell;

use crate::{output, status::Status};

/// Print shell completions, the man page or the JSON Schema of reports
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(superlin generate bash)
  superlin generate man | man -l -")]
pub struct Args {
    what: What,
}

#[derive(Clone, Copy, ValueEnum)]
enum What {
    Bash,
    Zsh,
    Fish,
    Man,
    Schema,
}

pub fn run(args: Args, mut program: clap::Command) -> anyhow::Result<Status> {
    let mut text = Vec::new();
    let mut complete =
        |shell: Shell| clap_complete::generate(shell, &mut program, "superlin", &mut text);
    match args.what {
        What::Bash => complete(Shell::Bash),
        What::Zsh => complete(Shell::Zsh),
        What::Fish => complete(Shell::Fish),
        What::Man => man_page(program, &mut text)?,
        What::Schema => text = report::json_schema().into_bytes(),
    }
    output::to_stdout(|stdout| stdout.write_all(&text))?;
    Ok(Status::Done)
}

/// One page, with a section for each command.
fn man_page(program: clap::Command, page: &mut Vec<u8>) -> anyhow::Result<()> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let overview = clap_mangen::Man::new(program.clone());
    overview.render_title(page)?;
    overview.render_name_section(page)?;
    overview.render_synopsis_section(page)?;
    examples(&program, ".SH", page);
    for command in program.get_subcommands() {
        let (man, mut section) = (clap_mangen::Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut section)?;
        man.render_description_section(&mut section)?;
        man.render_options_section(&mut section)?;
        let section = String::from_utf8(section)?.replace(".SH ", ".SS ");
        page.extend(
            format!(".SH \"SUPERLIN {}\"\n{section}", command.get_name().to_uppercase()).bytes(),
        );
        examples(command, ".SS", page);
    }
    Ok(())
}

/// The end of a command's help, with its indented lines kept as they are typed.
fn examples(command: &clap::Command, heading: &str, page: &mut Vec<u8>) {
    let Some(help) = command.get_after_help() else { return };
    let escaped = help.to_string().replace('\\', r"\e").replace('-', r"\-").replace('\'', r"\(aq");
    page.extend(format!("{heading} EXAMPLES\n").bytes());
    for line in escaped.lines().filter(|line| !line.is_empty() && !line.starts_with("Example")) {
        let roff = match line.strip_prefix("  ") {
            Some(typed) => format!(".EX\n\\&{typed}\n.EE\n"),
            None => format!(".PP\n\\&{line}\n"),
        };
        page.extend(roff.bytes());
    }
}

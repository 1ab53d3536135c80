//! One manual page with every subcommand. Left to itself, `clap_mangen` refers to a page for each.

use clap::Command;
use clap_mangen::Man;
use std::io::{self, Write};

type Section = fn(&Man, &mut dyn Write) -> io::Result<()>;

const BODY: [Section; 3] = [
    Man::render_synopsis_section,
    Man::render_description_section,
    Man::render_options_section,
];

pub fn page(root: Command) -> io::Result<String> {
    let mut root = root.disable_help_subcommand(true);
    root.build();
    let mut page =
        render(&root, &[Man::render_title, Man::render_name_section])? + &render(&root, &BODY)?;
    subcommands(&root, &mut page)?;
    Ok(page
        + &render(&root, &[Man::render_extra_section])?.replace(".SH EXTRA", ".SH \"EXIT STATUS\""))
}

fn subcommands(parent: &Command, page: &mut String) -> io::Result<()> {
    for command in parent
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
    {
        // Every command takes these two, and the top of the page has them.
        let is_shared = |arg: &clap::Arg| arg.get_id() == "config" || arg.get_id() == "help";
        let own = command
            .clone()
            .mut_args(|arg| if is_shared(&arg) { arg.hide(true) } else { arg });
        *page += &format!(
            ".SH \"{}\"\n",
            command.get_bin_name().unwrap_or(command.get_name())
        );
        *page += &render(&own, &BODY)?.replace("\n.SH ", "\n.SS ");
        subcommands(command, page)?;
    }
    Ok(())
}

fn render(command: &Command, sections: &[Section]) -> io::Result<String> {
    let (man, mut roff) = (Man::new(command.clone()), Vec::new());
    sections
        .iter()
        .try_for_each(|section| section(&man, &mut roff))?;
    Ok(String::from_utf8_lossy(&roff).into())
}

//! Puts a page's markup, styles, scripts and data together into one file.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use crate::cli::output::Output;

const BASE_STYLE: &str = include_str!("base.css");

pub struct Template {
    /// HTML with `{{style}}`, `{{data}}` and `{{script}}` in it.
    pub markup: &'static str,
    /// What it adds to `base.css`.
    pub style: &'static str,
    /// They share one scope, and run in this order.
    pub scripts: &'static [&'static str],
}

impl Template {
    pub fn write(&self, mut file: Output, data: &impl Serialize) -> Result<()> {
        // With no `<` in it, nothing from a world can end the element or start another. The scripts
        // only ever put it on the page as text.
        let data = serde_json::to_string(data)?.replace('<', "\\u003c").replace('>', "\\u003e");
        let page = self
            .markup
            .replace("{{style}}", &[BASE_STYLE, self.style].concat())
            .replace("{{script}}", &self.scripts.concat());
        file.write_all(page.replacen("{{data}}", &data, 1).as_bytes())?;
        file.commit()
    }
}

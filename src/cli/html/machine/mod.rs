//! The page of `structure --html`.

use super::template::Template;

/// `page.js` starts the page, so it comes last.
pub const PAGE: Template = Template {
    markup: include_str!("page.html"),
    style: include_str!("page.css"),
    scripts: &[
        include_str!("../dom.js"),
        include_str!("../pointers.js"),
        include_str!("data.js"),
        include_str!("timeline.js"),
        include_str!("scene.js"),
        include_str!("camera.js"),
        include_str!("colours.js"),
        include_str!("sprites.js"),
        include_str!("view.js"),
        include_str!("why.js"),
        include_str!("panel.js"),
        include_str!("player.js"),
        include_str!("page.js"),
    ],
};

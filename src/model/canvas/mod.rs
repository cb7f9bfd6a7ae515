//! Where the panes of one workspace lie.

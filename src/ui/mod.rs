//! What a client sees: a stack of layers that read state and send verbs.

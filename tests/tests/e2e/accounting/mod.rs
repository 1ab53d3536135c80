//! Every changed byte is sent, or its file is named with a reason.

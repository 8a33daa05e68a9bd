"""DAWproject, in and out. openDAW's own converter loses sends, mutes and unstretched audio."""

"""Links and bans that stand whatever the evidence."""

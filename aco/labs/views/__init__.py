"""What each kind of lab runs and draws."""

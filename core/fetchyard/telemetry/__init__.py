"""What Fetchyard tells its operator: metrics, traces and events. `recorder` is where the engine reports."""

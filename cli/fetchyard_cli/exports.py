def check_target(*a, **k):
    pass

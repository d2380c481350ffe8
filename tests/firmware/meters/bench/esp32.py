held_in_deep_sleep = False


def gpio_deep_sleep_hold(enable):
    global held_in_deep_sleep
    held_in_deep_sleep = enable

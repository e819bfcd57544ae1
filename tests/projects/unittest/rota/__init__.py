def parse(text):
    hours, minutes = text.split(":")
    return int(hours) * 60 + int(minutes)


def length(start, end):
    minutes = parse(end) - parse(start)
    if minutes < 0:
        minutes += 12 * 60
    return minutes

from fewface.workflow.display import STEPS, Forecast


def test_the_time_left_follows_the_pace_of_the_work():
    now = [0.0]
    forecast = Forecast(lambda: now[0])
    assert str(forecast) == "Looking at your photos"
    for line in ("align  1", "embed  1", "all  1", "total  3", "localrule align:"):
        forecast.read(line)
    forecast.read("fewface: progress: align 0 100")
    now[0] = 10
    forecast.read("fewface: progress: align 10 100")
    assert str(forecast) == "Finding faces: 2 steps to go, about 0:03:41 left"
    now[0] = 100
    forecast.read("Finished jobid: 1 (Rule: align)")
    forecast.read("localrule embed:")
    assert str(forecast) == "Describing faces: 1 step to go, about 0:02:11 left"
    assert forecast.seconds_left() == 130 + STEPS["embed"][1]

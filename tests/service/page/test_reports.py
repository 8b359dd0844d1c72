def test_the_evaluation_report_fits_a_phone(browser, churn, churn_csv, tmp_path):
    report = tmp_path / "evaluation.html"
    churn.evaluate(churn_csv, by="plan", against=churn, report=report)
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        page.goto(report.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        tiles = page.locator(".tiles").bounding_box()
        assert tiles["y"] + tiles["height"] < 800

launch()

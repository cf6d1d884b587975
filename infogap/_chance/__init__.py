"""The chance that a requirement is missed, when errors are random and not at their worst.

===============  ====================================================================
`risk`           draws the errors, and counts the draws that miss the requirement
`own_errors`     bounds the study's own errors on top of each draw of noise
`simulation`     runs the model on many draws at once
`neighbours`     finds the neighbours in all those draws from one list for each row
`binomial`       turns counts of draws into limits on the chance
===============  ====================================================================
"""
